plugins: [.]
exercises:
  derivative: 5
  find_root: 10
  RunningMean: 5
  waiting_times: 10
