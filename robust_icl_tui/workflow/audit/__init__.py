"""Finishing a study: from a stated goal, through reviews and a blind audit, to a claim.

`cycle` takes the steps. `sheets` and `blind` are the two ways to read what it asks for.
`goals`, `claims`, `queue` and `verbs` are needed by the app's first screen and by every review, so
they import SciPy, and the modules that use it, only once there is a goal.
"""
