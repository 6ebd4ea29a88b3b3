class role::web {
  firewall { '200 web': proto => 'tcp', dport => 80, jump => 'accept' }
  @@role::member { $trusted['certname']: options => { 'weight' => 1, 'check' => true, 'id' => $trusted['hostname'] } }
}
