"""What model requests cost, and the budgets that limit it."""
