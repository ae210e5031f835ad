from bayesdeck.tui.cli.main import main

main()
