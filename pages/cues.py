from numsense_core.dashboard import analysis_panel
from numsense_core.dashboard.navigation import require_navigation

require_navigation()
analysis_panel.show_page("cues", key="test")
