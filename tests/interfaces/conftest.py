import sys
import threading
import time
from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from numsense_core.counting import recipe, trial
from numsense_core.dashboard import display, jobs
from numsense_core.networks import catalogue
from numsense_core.networks.families.modules import REGISTERED
from numsense_core.networks.families.stacks import Stack
from numsense_core.networks.weights import Untrained
from numsense_core.runtime.folders import SITE
from numsense_core.runtime.queue import JobQueue


@pytest.fixture
def stand_in():
    return catalogue.find_model("tiny").architecture


@pytest.fixture
def tiny_vgg16(monkeypatch, stand_in):
    """The names of VGG16 and its twin lead to tiny networks."""
    tiny = Stack("Tiny", stand_in, Untrained())
    twin = replace(tiny, title="Tiny, untrained", weights=Untrained(1))
    monkeypatch.setitem(REGISTERED, "vgg16", tiny)
    monkeypatch.setitem(REGISTERED, "vgg16-untrained", twin)


@pytest.fixture
def short_experiments(monkeypatch):
    """Classifiers train for one epoch, and no set has over 168 images."""
    build = trial.Test.__init__
    monkeypatch.setattr(recipe.Recipe, "epoch_count", 1)
    monkeypatch.setattr(recipe.Recipe, "training_set", lambda self: self._set(168, "training"))
    monkeypatch.setattr(
        trial.Test,
        "__init__",
        lambda self, size, **rest: build(self, size=min(size, 168), **rest),
    )


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture
def ran():
    """The jobs that pages asked for."""
    return []


@pytest.fixture
def visit(monkeypatch, shared_cache, tiny_vgg16, short_experiments, short_scorecard, ran):
    """Opens a page, and runs it again until its jobs are done.

    The real queue runs them, though in its thread, since only this process knows the tiny network.
    """
    monkeypatch.setenv("NUMSENSE_CACHE", str(shared_cache))
    # Streamlit makes app.py the main module, which later tests' child processes would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(jobs, "UNASKED", float("inf"))
    # Pages skip the check against Vega-Lite's schema.
    monkeypatch.setattr(display, "spec_of", lambda figure: figure.to_dict())
    page_is_idle, queue, run_once = threading.Lock(), JobQueue(), AppTest._run
    monkeypatch.setattr(jobs, "queue", lambda: queue)
    monkeypatch.setattr(jobs, "get_ready", lambda: None)

    def in_this_process(queue, ticket):
        ran.append(ticket.job)
        try:
            with page_is_idle:  # As a worker gets it.
                type(ticket.job)(**ticket.job.model_dump(mode="json")).run(ticket.progress)
        except Exception as error:
            ticket.error = repr(error)

    def run_until_done(app, *args, **kwargs):
        with page_is_idle:
            run_once(app, *args, **kwargs)
            waits = bool(queue.tickets())
        while queue.tickets():
            time.sleep(0.01)
        return run_until_done(app, None) if waits else app

    monkeypatch.setattr(JobQueue, "_follow", in_this_process)
    monkeypatch.setattr(AppTest, "_run", run_until_done)

    def open_page(page, quick=True, from_url=False, **settings):
        app = AppTest.from_file(SITE / "app.py", default_timeout=120)
        app.switch_page(f"pages/{page}.py")
        settings = ({"permutations": "99", "epochs": "1"} if quick else {}) | settings
        if from_url:
            app.query_params.update(settings)
        else:
            app.session_state["params"] = settings
        app.run()
        assert not app.exception, app.exception[0].stack_trace
        return app

    return open_page
