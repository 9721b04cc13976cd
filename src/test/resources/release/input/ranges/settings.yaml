snapshot.workers: 1
