from numsense_core.cli import main

main()
