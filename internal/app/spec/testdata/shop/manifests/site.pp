define shop::site (Array[String] $aliases = []) {
  if $title == 'bad' { fail('that is no name for a site') }
  notify { "site ${title}": message => shop::shout(([$title] + $aliases).join(' ')) }
}
