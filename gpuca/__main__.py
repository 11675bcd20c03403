from gpuca.cli import main

main(prog_name="gpuca")
