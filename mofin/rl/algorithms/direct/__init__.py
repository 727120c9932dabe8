"""Direct policy optimisation: backpropagation through a differentiable ledger."""
