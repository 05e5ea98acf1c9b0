"""The RO-HCLD paper put to the test: its design (`design`), its claims (`claims`), and the rule that judges them (`rule`)."""
