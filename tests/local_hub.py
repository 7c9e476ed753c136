"""A stand-in for Hugging Face's hub that serves the folders under one of this machine."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@contextmanager
def local_hub(root):
    """Yields its address, and the names of the files whose contents have been fetched."""
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, _, rest = self.path.strip("/").partition("/resolve/")
            if not (path := root / repository / rest.partition("/")[2]).is_file():
                return self.send_error(404)
            self.send_response(200)
            self.send_header("ETag", hashlib.sha256(path.read_bytes()).hexdigest())
            self.send_header("X-Repo-Commit", 40 * "b")
            self.send_header("Content-Length", path.stat().st_size)
            self.end_headers()
            return path

        def do_GET(self):
            if path := self.do_HEAD():
                fetched.append(path.name)
                self.wfile.write(path.read_bytes())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", fetched
        finally:
            server.shutdown()


def publish(folder, kind="ViT", **changes):
    """A small model of transformers', with random weights. Returns it and its processor."""
    library = pytest.importorskip("transformers")
    tokens = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2, "image_size": 96}
    settings = {
        "ViT": tokens,
        "Dinov2": tokens | {"layerscale_value": 1e-5},
        "Swin": {
            "image_size": 96,
            "embed_dim": 8,
            "depths": [2, 2],
            "num_heads": [1, 2],
            "window_size": 6,
        },
        "ResNet": {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]},
        "ConvNext": {"hidden_sizes": [8, 16], "depths": [1, 2], "num_stages": 2},
    }[kind]
    config = getattr(library, f"{kind}Config")(**settings | changes)
    model = getattr(library, f"{kind}ForImageClassification")(config).eval().requires_grad_(False)
    processor = library.ViTImageProcessor(
        size={"height": 96, "width": 96}, image_mean=[0.1, 0.2, 0.3], image_std=[0.6, 0.5, 0.4]
    )
    for part in (model, processor):
        part.save_pretrained(folder)
    return model, processor
