# frozen_string_literal: true

module Net
  class HTTPHeaderSyntaxError < StandardError; end

  # The headers of a request or a response: lists of values, by names in lower case.
  module HTTPHeader
    def initialize_http_header(headers)
      @header = {}
      headers&.each { |name, value| self[name] = value&.strip }
    end

    def [](name)
      get_fields(name)&.join(', ')
    end

    def []=(name, value)
      delete(name)
      add_field(name, value) unless value.nil?
    end

    def add_field(name, value)
      values = [value].flatten.map(&:to_s)
      raise ArgumentError, 'header field value cannot include CR/LF' if [name.to_s, *values].join.b.match?(/[\r\n]/)

      (@header[name.to_s.downcase] ||= []).concat(values)
    end

    def get_fields(name)
      @header[name.to_s.downcase]&.dup
    end

    def fetch(name, ...)
      self[name] || {}.fetch(name.to_s.downcase, ...)
    end

    def delete(name)
      @header.delete(name.to_s.downcase)
    end

    def key?(name)
      @header.key?(name.to_s.downcase)
    end

    def to_hash
      @header.dup
    end

    def each_header(&block)
      @header.transform_values { |values| values.join(', ') }.each(&block)
    end
    alias each each_header

    def each_capitalized(&block)
      each_header.to_h.transform_keys { |name| name.split('-').map(&:capitalize).join('-') }.each(&block)
    end

    def content_length
      self['content-length']&.to_i
    end

    def content_length=(length)
      self['content-length'] = length
    end

    def content_type
      self['content-type']&.split(';')&.first&.strip
    end

    def set_content_type(type, params = {})
      self['content-type'] = [type, *params.map { |pair| pair.join('=') }].join('; ')
    end
    alias content_type= set_content_type

    def set_form_data(form, separator = '&')
      self.body = URI.encode_www_form(form).gsub('&', separator)
      self.content_type = 'application/x-www-form-urlencoded'
    end
    alias form_data= set_form_data

    def basic_auth(user, password)
      self['authorization'] = "Basic #{["#{user}:#{password}"].pack('m0')}"
    end

    def proxy_basic_auth(user, password)
      self['proxy-authorization'] = "Basic #{["#{user}:#{password}"].pack('m0')}"
    end
  end
end
