from robust_icl_tui.store.drafts import kept_beside as kept_beside
