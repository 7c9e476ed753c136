"""The questions that reviewers ask: does it replicate, can it be read out, does it matter?"""
