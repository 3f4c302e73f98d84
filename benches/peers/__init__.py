"""This environment beside others. Each `time_*` module measures one of them."""
