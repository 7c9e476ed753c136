from numsense_core.dashboard import scorecard_view, state, sweep_view
from numsense_core.dashboard.navigation import require_navigation

VIEWS = {"Scorecard": scorecard_view.show, "Sweeps": sweep_view.show}

require_navigation()
VIEWS[state.view("compare", VIEWS.keys())]()
