from ctxstream.cli import main

main()
