target.writers: 4
