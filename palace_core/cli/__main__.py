from palace_core.cli import main

main(prog_name="palace")
