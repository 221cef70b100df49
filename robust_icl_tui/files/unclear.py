from robust_icl_tui.files.table import UnclearFileError as UnclearFileError
