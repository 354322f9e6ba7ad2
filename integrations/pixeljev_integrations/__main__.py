from pixeljev_integrations.cli import main

main()
