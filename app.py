from numsense_core.dashboard.navigation import show_current_page

show_current_page()
