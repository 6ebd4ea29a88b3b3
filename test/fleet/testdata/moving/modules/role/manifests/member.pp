define role::member (Hash $options) {
  concat::fragment { $title: target => '/etc/site/pool', content => "${title} ${options}\n" }
}
