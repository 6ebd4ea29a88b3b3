# frozen_string_literal: true

module Net
  class HTTPHeaderSyntaxError < StandardError; end

  # The headers of a request or a response: lists of values, by names in lower case.
  module HTTPHeader
    def initialize_http_header(headers)
      @header = {}
      __refuse__("headers in a #{headers.class}") unless headers.nil? || headers.is_a?(Hash)
      headers&.each { |name, value| put(name, value.strip) unless value.nil? }
    end

    def [](name)
      get_fields(name)&.join(', ')
    end

    def []=(name, value)
      value ? put(name, value) : delete(name) && value
    end

    def add_field(name, value)
      return put(name, value) unless key?(name)

      all = @header[name.downcase.to_s].concat(field_values(name, value))
      value.is_a?(Array) ? value : all
    end

    def get_fields(name)
      @header[name.downcase.to_s]&.dup
    end

    def fetch(name, ...)
      found = @header.fetch(name.downcase.to_s, ...)
      found.is_a?(Array) ? found.join(', ') : found
    end

    def delete(name)
      @header.delete(name.downcase.to_s)
    end

    def key?(name)
      @header.key?(name.downcase.to_s)
    end

    def to_hash
      @header.dup
    end

    def each_header
      return to_enum(:each_header) unless block_given?

      @header.each { |name, values| yield name, values.join(', ') }
    end
    alias each each_header

    def each_capitalized
      return to_enum(:each_capitalized) unless block_given?

      each_header { |name, value| yield name.split('-').map(&:capitalize).join('-'), value }
    end

    def content_length
      return unless key?('content-length')

      self['content-length'][/\d+/]&.to_i or raise HTTPHeaderSyntaxError, 'wrong Content-Length format'
    end

    def content_length=(length)
      length ? put('content-length', length.to_i) : delete('content-length') && nil
    end

    def content_type
      self['content-type']&.split(';')&.first&.strip
    end

    def set_content_type(type, params = {})
      put('content-type', type + params.map { |name, value| "; #{name}=#{value}" }.join)
    end
    alias content_type= set_content_type

    def set_form_data(form, separator = '&')
      self.body = URI.encode_www_form(form).gsub('&', separator)
      self.content_type = 'application/x-www-form-urlencoded'
    end
    alias form_data= set_form_data

    def basic_auth(user, password)
      put('authorization', "Basic #{["#{user}:#{password}"].pack('m0')}")
    end

    def proxy_basic_auth(user, password)
      put('proxy-authorization', "Basic #{["#{user}:#{password}"].pack('m0')}")
    end

    __takes__('add_field []=', Object, [String, Symbol, Numeric, Array, NilClass])

    private

    # A header that is replaced keeps its place.
    def put(name, value)
      @header[name.downcase.to_s] = field_values(name, value)
    end

    def field_values(name, value)
      values = [value].flatten.map(&:to_s)
      raise ArgumentError, 'header field value cannot include CR/LF' if [name.to_s, *values].join.b.match?(/[\r\n]/)

      values
    end
  end
end
