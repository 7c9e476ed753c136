"""A stand-in for Hugging Face's hub, whose one file never finishes arriving."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SIZE = 500_000_000


@contextmanager
def slow_hub():
    """Yields its address, and a list with an item for each download that has started."""
    downloads, closing = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            headers = {"ETag": 64 * "a", "X-Repo-Commit": 40 * "b", "Content-Length": SIZE}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            if not self.path.endswith(".safetensors"):
                return self.send_error(404)
            downloads.append(self.path)
            self.do_HEAD()
            with suppress(OSError):
                self.wfile.write(bytes(SIZE // 40))
                while not closing.wait(0.5):
                    self.wfile.write(bytes(1000))
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", downloads
        finally:
            closing.set()
            server.shutdown()
