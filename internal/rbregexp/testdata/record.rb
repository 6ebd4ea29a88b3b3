# Run in the lab's reference image: ruby record.rb <matches.txt >matches.want
require 'json'
$VERBOSE = nil
$stdin.set_encoding('UTF-8').each_line(chomp: true) do |line|
  source, letters, subject = line.split("\t", 3)
  subject = JSON.parse(subject)
  re = Regexp.new(source, letters)
  found = []
  subject.scan(re) { found << $~.to_a }
  puts JSON.generate([found, subject.gsub(re, '<\0|\1\\\\>'), subject.split(re), subject.split(re, -1), subject.split(re, 2), re.to_s, re.inspect])
rescue RegexpError => e
  puts JSON.generate(e.message)
end
