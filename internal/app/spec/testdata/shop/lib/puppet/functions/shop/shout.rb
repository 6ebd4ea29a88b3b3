# frozen_string_literal: true

Puppet::Functions.create_function(:'shop::shout') do
  dispatch(:shout) { param 'String[1]', :text }

  def shout(text)
    File.exist?('/nowhere/quiet') ? text : text.upcase
  end
end
