class role::lb {
  concat { '/etc/site/pool': }
  Role::Member <<| |>>

  $webs = puppetdb_query('inventory[certname] { trusted.extensions.pp_role = "web" order by certname }')
  file { '/etc/site/webs': content => String($webs) }
}
