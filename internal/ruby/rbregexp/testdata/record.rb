# frozen_string_literal: true

# Run in the lab's reference image: ruby record.rb <matches.txt >matches.want
require 'json'
$VERBOSE = nil
$stdin.set_encoding('UTF-8').each_line(chomp: true) do |line|
  source, letters, subject = line.split("\t", 3)
  subject = JSON.parse(subject)
  re = Regexp.new(source, letters)
  found = []
  subject.scan(re) { found << Regexp.last_match.to_a }
  splits = [0, -1, 2].map { |limit| subject.split(re, limit) }
  puts JSON.generate([found, subject.gsub(re, '<\0|\1\\\\>'), *splits, re.to_s, re.inspect])
rescue RegexpError => e
  puts JSON.generate(e.message)
end
