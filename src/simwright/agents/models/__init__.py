"""What a configured language model adds to each role. It plans, doubts and explains; code computes and judges."""
