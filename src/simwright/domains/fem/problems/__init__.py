"""The finite-element problems. Each lowers its physics to a `Model`, which an engine writes as native input."""
