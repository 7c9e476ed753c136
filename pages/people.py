from numsense_core.dashboard import people_views, state
from numsense_core.dashboard.navigation import require_navigation

VIEWS = {"Choices": people_views.choices, "Brains": people_views.brains}

require_navigation()
VIEWS[state.view("people", VIEWS.keys())]()
