from proflens.cli.main import main

main()
