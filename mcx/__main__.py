from mcx.cli.main import main

main()
