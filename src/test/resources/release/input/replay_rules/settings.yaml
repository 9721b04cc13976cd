tables.exclude: [secrets]
mask.secret: pepper
table.customers: {key: [id], keep: history, exclude-columns: [password], where: name <> 'HIDDEN'}
column.mail.mask: hash
