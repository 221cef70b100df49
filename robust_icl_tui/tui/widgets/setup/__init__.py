"""The parts of the forms that set up a project, import files and change it later."""
