# frozen_string_literal: true

# The patterns that find a URI in a text, after RFC 2396.
module URI
  # Gives the source of a pattern for an absolute URI. Its groups are the scheme, the opaque part, the user, the host,
  # the port, the registry, the path, the query and the fragment.
  ABSOLUTE_SOURCE = begin
    one_of = ->(more) { "(?:[-_.!~*'()a-zA-Z\\d#{more}]|%\\h\\h)" }
    any = one_of.call(';\\/?:@&=+$,\\[\\]')
    segment = "#{one_of.call(':@&=+$,;')}*"
    quad = '\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}'
    groups = "(?:\\h{1,4}:)*(?:\\h{1,4}|#{quad})"
    host = "(?:[-a-zA-Z\\d.]|%\\h\\h)+|\\[(?:#{groups}|(?:(?:\\h{1,4}:)*\\h{1,4})?::(?:#{groups})?)\\]"
    server = "(?:(?:(#{one_of.call(';:&=+$,')}*)@)?(?:(#{host})(?::(\\d*))?))?"
    authority = "(?:\\/\\/(?:#{server}|(#{one_of.call('$,;:@&=+')}+))|(?!\\/\\/))"
    hierarchy = "#{authority}((?:\\/#{segment})+)?(?:\\?(#{any}*))?"
    "([a-zA-Z][-+.a-zA-Z\\d]*):(?:(#{one_of.call(';?:@&=+$,')}#{any}*)|#{hierarchy})(?:\\#(#{any}*))?"
  end
  private_constant :ABSOLUTE_SOURCE

  def self.regexp(schemes = nil)
    Regexp.new(schemes ? "(?=#{Regexp.union(*schemes)}:)#{ABSOLUTE_SOURCE}" : ABSOLUTE_SOURCE, Regexp::EXTENDED)
  end

  def self.extract(text, schemes = nil, &block)
    found = []
    text.scan(regexp(schemes)) { found << Regexp.last_match(0) }
    block ? found.each(&block) && nil : found
  end

  schemes = [NilClass, String, ->(given) { given.is_a?(Array) && given.all?(String) }]
  singleton_class.__takes__('regexp', schemes)
  singleton_class.__takes__('extract', String, schemes)

  # The parser's names for the same.
  class RFC2396_Parser # rubocop:disable Naming/ClassAndModuleCamelCase -- it is Ruby's name
    def make_regexp(schemes = nil)
      URI.public_send(:regexp, schemes)
    end

    def extract(...)
      URI.extract(...)
    end
  end
end
