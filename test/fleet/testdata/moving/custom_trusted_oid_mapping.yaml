oid_mapping:
  1.3.6.1.4.1.34380.1.2.1:
    shortname: tier
    longname: Service tier
