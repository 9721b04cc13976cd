tables.exclude: [secrets]
mask.secret: pepper
table:
  "shop_*.orders": {rename: public.orders, origin: "{schema}", where: state <> 'cart', keep: history}
  customers: {keep: deleted, timestamps: true, exclude-columns: [password], where: mail <> 'HIDDEN@example.org'}
  members: {where: mail not like '%@staff.example'}
column:
  customers.mail: {mask: hash}
  customers.card: {mask: last-4}
  customers.name: {rename: full_name}
