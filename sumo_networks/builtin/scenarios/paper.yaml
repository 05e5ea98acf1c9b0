# Table 1 of the RO-HCLD paper, which is what every setting defaults to.
road:
