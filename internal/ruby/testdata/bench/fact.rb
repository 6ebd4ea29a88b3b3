# A small custom fact, which mostly costs the making of an interpreter.
module Release
  def self.parse(text)
    text.lines.map(&:strip).reject(&:empty?).to_h { |line| line.split('=', 2) }
  end
end
fields = Release.parse("ID=debian\nVERSION=\"13 (trixie)\"\n")
File.basename('/etc/os-release') if fields.key?('ID') && fields['VERSION'].match?(/\d+/)
