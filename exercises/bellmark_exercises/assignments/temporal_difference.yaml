# Looking more than one step ahead.
exercises:
  td_update: 5
  n_step_return: 10
  lambda_return: 10
  td_lambda: 15
