# What a template or a function does: hashes, strings and patterns.
40.times do
  rows = (1..500).to_h { |i| ["key#{i}", [i, 'value']] }
  lines = rows.sort.map { |key, list| "#{key.upcase.ljust(9)} = #{list.join(',')}" }
  lines.each_with_object({}) { |line, found| found[$1] = line.split('=').last.strip if line =~ /\A(\w+)/ }
end
