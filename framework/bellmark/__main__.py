from bellmark.cli import main

main(prog_name="bellmark")
