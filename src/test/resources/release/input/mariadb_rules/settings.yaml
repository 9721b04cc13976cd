tables.exclude: [secrets]
mask.secret: pepper
table:
  customers: {keep: history, exclude-columns: [password], where: id < 90}
  orders: {where: state <> 'cart'}
column.mail.mask: hash
