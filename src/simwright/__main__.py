from simwright.interfaces.cli import main

main()
