"""From the pairs that mappers write to the sorted groups that reducers read."""
