class shop (
  Shop::Port          $port     = 80,
  Optional[Sensitive] $password = undef,
  Boolean             $loop     = false,
  String              $mode     = '0644',
) {
  package { 'shop': ensure => installed }
  -> file { 'config': path => '/etc/shop/shop.conf', mode => $mode, content => "port = ${port}\nos = ${facts['kernel']}\n" }
  ~> service { 'shop': ensure => running, enable => true }

  file { '/etc/shop': ensure => directory }
  shop::site { ['one', 'two']: }
  @@notify { "member ${trusted['certname']}": message => $trusted['extensions']['pp_role'] }

  if $password { file { '/etc/shop/password': content => $password } }
  if $loop { Service['shop'] -> Package['shop'] }
}
