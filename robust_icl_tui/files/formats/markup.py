from robust_icl_tui.files.formats.rtf import RTF_START as RTF_START
