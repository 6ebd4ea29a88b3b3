$mesh_is_open = false

resources { 'firewall': purge => true }
firewall { '000 loopback': proto => 'all', iniface => 'lo', jump => 'accept' }
-> firewall { '001 established': proto => 'all', state => ['ESTABLISHED', 'RELATED'], jump => 'accept' }
-> firewall { '999 deny': proto => 'all', jump => 'drop' }

if $mesh_is_open {
  ['tcp', 'udp'].each |$protocol| {
    firewall { "100 mesh by ${protocol}": proto => $protocol, dport => 7946, jump => 'accept' }
  }
}

file { '/etc/site': ensure => directory }
file { '/etc/site/trusted': content => String($trusted) }

include "role::${trusted['extensions']['pp_role']}"
