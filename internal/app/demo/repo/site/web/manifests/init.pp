# @summary A web host: it serves a page, needs a password, and offers itself to the balancer.
class web (String[1] $greeting) {
  file { 'index.html':
    path    => "${::root}/index.html",
    content => "${greeting} from ${trusted['hostname']}\n",
  }

  # The password is in no catalog: it is fetched when the file is reached.
  $password = if $facts['demo_vault'] == 'yes' {
    Deferred('vault_lookup::lookup', ['secret/data/shop', { 'field' => 'password' }])
  } else {
    Deferred('web::local_secret', ["${facts['demo_dir']}/password"])
  }

  file { 'shop.conf':
    path    => "${::root}/shop.conf",
    mode    => '0600',
    content => Deferred('epp', ['web/shop.conf.epp', { 'password' => $password }]),
  }

  @@balancer::member { $trusted['hostname']:
    address => "${trusted['certname']}:8080",
  }
}
